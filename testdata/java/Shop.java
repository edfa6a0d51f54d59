import java.io.*;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.*;

/**
 * Brings threads to rest in many ways, and writes its own account of their frames to the file that it is given.
 * Then it prints "ready", or with a second argument aborts. Methods are warmed first, so that a JIT has compiled them.
 */
public class Shop {
    static final int WARM = 30_000;
    static final Map<Thread, Thread.State> resting = new LinkedHashMap<>();
    static final Set<String> warmed = ConcurrentHashMap.newKeySet();
    static volatile long sink;
    static String motto = "no refunds";

    enum Size { SMALL, LARGE { } }

    record Point(int x, long y) { }

    static class Item {
        String name = "tea";
        Item next = this;
    }

    static class Gift extends Item { double price = 2.5; }

    interface Work { void run() throws Throwable; }

    static Thread rest(String name, Thread.State state, Work work) { return rest(new Thread(runnable(work), name), state); }

    static Thread rest(Thread thread, Thread.State state) {
        thread.setDaemon(true);
        thread.start();
        resting.put(thread, state);
        return thread;
    }

    static Runnable runnable(Work work) {
        return () -> {
            try {
                work.run();
            } catch (Throwable e) {
                e.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        };
    }

    static void forever() {
        while (true) LockSupport.park();
    }

    static void primitives(boolean yes, byte small, char letter, short medium, int whole, long large, float half, double third) {
        String latin = "café", wide = "日本語 😀", nothing = null;
        int[] numbers = {1, 2, 3};
        String[][] grid = {{"a"}, {}};
        Object boxed = 12L, flag = true;
        Size size = Size.LARGE;
        Item item = new Gift();
        Point point = new Point(3, 4);
        StringBuilder builder = new StringBuilder("abc");
        Class<?> type = Point.class;
        forever();
        sink = nothing.length();
    }

    static void collections() {
        List<Integer> array = new ArrayList<>(List.of(1, 2, 3)), linked = new LinkedList<>(array), one = List.of(1), two = List.of(1, 2);
        List<Integer> three = List.of(1, 2, 3), guarded = Collections.unmodifiableList(array), copied = new CopyOnWriteArrayList<>(array);
        Deque<Integer> deque = new ArrayDeque<>(array);
        deque.addFirst(0);
        Map<Integer, String> hashed = new HashMap<>(Map.of(1, "a", 2, "b")), sorted = new TreeMap<>(hashed), single = Map.of(1, "a");
        Map<Integer, String> concurrent = new ConcurrentHashMap<>(hashed), ordered = new LinkedHashMap<>() { }, fixed = Map.of(1, "a", 2, "b");
        ordered.put(2, "b");
        ordered.put(1, "a");
        Set<Integer> set = new HashSet<>(array), tree = new TreeSet<>(array), kept = new LinkedHashSet<>(List.of(3, 1));
        Map<Integer, Integer> large = new HashMap<>();
        for (int i = 0; i < 1000; i++) large.put(i, -i);
        forever();
    }

    // Each call in these is made in every turn, so that no compiler takes the last turn for a rare case.
    static long order(int turn, String item, long cents, double weight) {
        Point point = new Point(turn, cents);
        int unused = turn * 2;
        long total = weigh(item, weight, turn) + cents;
        return total + point.x() + point.y() + item.length() + (long) weight;
    }

    static int weigh(String item, double weight, int turn) {
        float grams = (float) weight * 1000;
        LockSupport.park();
        return (int) grams + item.length() + turn;
    }

    static void compiled() {
        for (int turn = 0; turn <= WARM; turn++) {
            if (turn < WARM) LockSupport.unpark(Thread.currentThread());
            else warmed.add(Thread.currentThread().getName());
            sink = order(turn, "tea", 5_000_000_000L + turn, 0.25);
        }
    }

    static final Object till = new Item();

    static int pay(Object outer, Object inner, int turn) {
        synchronized (outer) {
            synchronized (inner) {
                return turn + inner.hashCode();
            }
        }
    }

    static void queue() {
        Object[] tills = {new Item(), till};
        Object own = new Gift();
        for (int turn = 0; turn <= WARM; turn++) sink = pay(own, tills[turn / WARM], turn);
    }

    static class Rate { int of(int cents) { return cents; } }

    static class Discount extends Rate { @Override int of(int cents) { return cents / 2; } }

    static int tax(Rate rate, int cents) {
        LockSupport.park();
        return rate.of(cents);
    }

    /** Its compiled frame is marked for deoptimisation when Discount is loaded. */
    static void outdated() {
        Rate rate = new Rate();
        for (int turn = 0; turn <= WARM; turn++) {
            if (turn < WARM) LockSupport.unpark(Thread.currentThread());
            else warmed.add(Thread.currentThread().getName());
            sink = tax(rate, turn);
        }
    }

    static class Late { static { forever(); } }

    static void initialise() { new Late(); }

    static void both(CountDownLatch met, Object first, Object second) throws InterruptedException {
        synchronized (first) {
            met.countDown();
            met.await();
            if (second instanceof Lock lock) lock.lock();
            synchronized (second) { sink++; }
        }
    }

    static void locked(CountDownLatch met, Lock first, Object second) throws InterruptedException {
        first.lock();
        both(met, new Object(), second);
    }

    static void deadlocks() {
        Object ada = new Item(), bo = new Item(), cy = new Item();
        Lock left = new ReentrantLock(), right = new ReentrantLock(), mixed = new ReentrantLock(), patient = new ReentrantLock();
        CountDownLatch met = new CountDownLatch(8);
        rest("ada", Thread.State.BLOCKED, () -> both(met, ada, bo));
        rest("bo", Thread.State.BLOCKED, () -> both(met, bo, ada));
        rest("left", Thread.State.WAITING, () -> locked(met, left, right));
        rest("right", Thread.State.WAITING, () -> locked(met, right, left));
        rest("monitor first", Thread.State.WAITING, () -> both(met, cy, mixed));
        rest("lock first", Thread.State.BLOCKED, () -> locked(met, mixed, cy));
        // A cycle with a time limit is no deadlock.
        Object dee = new Item();
        rest("holder", Thread.State.BLOCKED, () -> locked(met, patient, dee));
        rest("patient", Thread.State.TIMED_WAITING, () -> {
            synchronized (dee) {
                met.countDown();
                met.await();
                patient.tryLock(1, TimeUnit.DAYS);
            }
        });
        runnable(met::await).run();
    }

    static String account(Thread thread) {
        StringBuilder line = new StringBuilder(thread.getName() + "\t" + thread.getState());
        for (StackTraceElement f : thread.getStackTrace()) {
            line.append("\t").append(f.getClassName()).append(".").append(f.getMethodName()).append(" ");
            line.append(f.getFileName()).append(":").append(Math.max(f.getLineNumber(), 0));
        }
        return line.append("\n").toString();
    }

    /** A thread may also be in its state on the way, and the machine may keep it there for long. */
    static boolean hasArrived(Thread thread) {
        String account = account(thread);
        boolean warming = account.contains("Shop.compiled ") || account.contains("Shop.outdated ");
        return thread.getState() == resting.get(thread) && (!warming || warmed.contains(thread.getName()))
                && !account.contains("CountDownLatch") && !account.contains("ClassLoader")
                && (thread.getState() != Thread.State.RUNNABLE || account.contains(".read0 ") || account.contains(".readBytes "));
    }

    /** Gives the account of all threads, once each is in its state and has stayed where it is for a while. */
    static String settle() throws InterruptedException {
        for (String last = ""; ; Thread.sleep(30)) {
            StringBuilder all = new StringBuilder();
            resting.keySet().forEach(thread -> all.append(account(thread)));
            if (resting.keySet().stream().allMatch(Shop::hasArrived) && last.contentEquals(all)) return last;
            last = all.toString();
        }
    }

    static void finish(String[] args) throws Exception {
        String all = settle();
        System.gc(); // So that every object has moved.
        try (Writer file = new FileWriter(args[0])) { file.write(all); }
        if (args.length > 1) new ProcessBuilder("sh", "-c", "kill -ABRT $PPID").start();
        System.out.println("ready");
        System.in.read();
        forever();
    }

    public static void main(String[] args) throws Exception {
        rest("primitives", Thread.State.WAITING, () -> primitives(true, (byte) -3, 'é', (short) -300, -70000, 1L << 40, 0.5f, 1.0 / 3));
        rest("collections", Thread.State.WAITING, Shop::collections);
        rest("compiled", Thread.State.WAITING, Shop::compiled);
        rest("outdated", Thread.State.WAITING, Shop::outdated);
        rest("initialising", Thread.State.WAITING, Shop::initialise);
        rest("reflected", Thread.State.WAITING, () -> Shop.class.getDeclaredMethod("forever").invoke(null));
        rest("handled", Thread.State.WAITING, () -> MethodHandles.lookup().findStatic(Shop.class, "forever", MethodType.methodType(void.class)).invoke());
        rest("a sleeper with a long name", Thread.State.TIMED_WAITING, () -> Thread.sleep(1L << 40));
        rest("reader", Thread.State.RUNNABLE, () -> java.nio.channels.Pipe.open().source().read(java.nio.ByteBuffer.allocate(1)));
        rest("waiter", Thread.State.WAITING, () -> {
            Object bell = new Item();
            synchronized (bell) { bell.wait(); }
        });
        deadlocks();
        synchronized (till) {
            rest("queueing", Thread.State.BLOCKED, Shop::queue);
            settle();
            Class.forName("Shop$Discount");
            finish(args);
        }
    }
}
