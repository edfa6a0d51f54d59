import java.util.*;

/** Ends in the way that its argument names. Its native methods are in fails.c. */
public class Fails {
    static native void relay(int hops);

    static native void refuse();

    static void bounce(int hops) {
        relay(hops - 1);
    }

    static void hoard() {
        List<long[]> kept = new ArrayList<>();
        while (true) kept.add(new long[1 << 16]);
    }

    public static void main(String[] args) throws Exception {
        if (args.length == 2) System.load(args[1]);
        switch (args[0]) {
            case "native" -> bounce(2);
            case "refuse" -> refuse();
            case "heap" -> hoard();
            case "survive" -> {
                try {
                    hoard();
                } catch (OutOfMemoryError e) {
                    System.out.println("ready");
                    System.in.read();
                }
            }
            default -> { // Runs another program with a heap beyond the budget of a live snapshot.
                long[][] ballast = new long[40_000][];
                for (int i = 0; i < ballast.length; i++) {
                    ballast[i] = new long[1000];
                    Arrays.fill(ballast[i], i);
                }
                Class.forName(args[1]).getMethod("main", String[].class).invoke(null, (Object) new String[] {args[2]});
                Shop.sink = ballast.length;
            }
        }
    }
}
