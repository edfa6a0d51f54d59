import java.util.Arrays;
import java.util.concurrent.CountDownLatch;

/** So many virtual threads as the argument says wait, beside more data than a snapshot's budget. It needs Java 21. */
public class Crowd {
    static final long[][] ballast = new long[35_000][1000];

    public static void main(String[] args) throws Exception {
        for (long[] row : ballast) Arrays.fill(row, 1);
        CountDownLatch never = new CountDownLatch(1);
        Thread[] all = new Thread[Integer.parseInt(args[0])];
        for (int i = 0; i < all.length; i++) {
            all[i] = Thread.ofVirtual().start(() -> {
                try {
                    never.await();
                } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                }
            });
        }
        for (Thread thread : all) {
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
        }
        System.out.println("ready");
        System.in.read();
    }
}
