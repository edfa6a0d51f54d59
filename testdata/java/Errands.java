import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/** Shop's counterpart for virtual threads. It needs Java 21. */
public class Errands {
    static void rest(String name, Thread.State state, Shop.Work work) {
        Shop.rest(Thread.ofVirtual().name(name).unstarted(Shop.runnable(work)), state);
    }

    static void fetch(String parcel, long weight) { Shop.forever(); }

    /** It comes back from the heap with only its innermost frames, and then keeps its carrier. */
    static int descend(int depth, String label) throws Exception {
        if (depth > 0) return descend(depth - 1, label) + label.length();
        Thread.sleep(1);
        return System.in.read();
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("jdk.virtualThreadScheduler.parallelism", "4"); // Before release 24, a monitor keeps its carrier.
        rest("parcel", Thread.State.WAITING, () -> fetch("books", 1L << 33));
        rest("compiled", Thread.State.WAITING, Shop::compiled);
        rest("napping", Thread.State.TIMED_WAITING, () -> Thread.sleep(1L << 40));
        rest("mounted", Thread.State.RUNNABLE, () -> descend(40, "deep"));
        ExecutorService pool = Executors.newThreadPerTaskExecutor(Thread.ofVirtual().name("pooled").factory());
        CompletableFuture<Thread> pooled = new CompletableFuture<>();
        pool.execute(() -> {
            pooled.complete(Thread.currentThread());
            fetch("flour", 2);
        });
        Shop.resting.put(pooled.get(), Thread.State.WAITING);
        Lock left = new ReentrantLock(), right = new ReentrantLock();
        CountDownLatch met = new CountDownLatch(4);
        for (Lock[] locks : new Lock[][] {{left, right}, {right, left}}) {
            rest(locks[0] == left ? "left" : "right", Thread.State.WAITING, () -> {
                locks[0].lock();
                met.countDown();
                met.await();
                locks[1].lock();
            });
        }
        Object ada = new Shop.Item(), bo = new Shop.Item();
        rest("ada", Thread.State.BLOCKED, () -> Shop.both(met, ada, bo));
        Shop.rest("bo", Thread.State.BLOCKED, () -> Shop.both(met, bo, ada));
        met.await();
        Shop.finish(args);
    }
}
