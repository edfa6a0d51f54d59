import java.io.InputStream;
import java.lang.invoke.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.IntUnaryOperator;

/**
 * Keeps threads busy in every kind of generated code. It loads Steps again and again, so that the interpreter, the compilers
 * and deoptimisation never come to rest. Each method of Steps calls the next with a depth that is one less.
 */
public class Churn {
    static final int DEPTH = 12;

    public static class Steps implements IntUnaryOperator {
        interface Shape { int area(int depth); }

        static class Round implements Shape { public int area(int depth) { return copy(depth - 1); } }

        static class Square implements Shape { public int area(int depth) { return lock(depth - 1); } }

        static class Flat implements Shape { public int area(int depth) { return spill(depth - 1, 1, 2, 3, 4, 5, 6, 7, 8.5); } }

        static final Shape[] shapes = {new Round(), new Square(), new Flat()};
        static final RuntimeException refusal = new RuntimeException();
        static final MethodHandle handle = handle();
        static final char[] from = new char[200], to = new char[200];
        static Object kept;
        static int turn;

        static MethodHandle handle() {
            try {
                return MethodHandles.lookup().findStatic(Steps.class, "pick", MethodType.methodType(int.class, int.class));
            } catch (ReflectiveOperationException e) {
                throw new AssertionError(e);
            }
        }

        public int applyAsInt(int depth) {
            return pick(depth - 1) + depth;
        }

        static int pick(int depth) {
            if (depth <= 0) return turn++;
            return shapes[(turn + depth & 0xffff) % (turn > 40_000 ? 3 : 2)].area(depth - 1) + depth;
        }

        static int copy(int depth) {
            System.arraycopy(from, 0, to, 0, turn & 127);
            kept = new int[turn & 63];
            try {
                return fail(depth - 1) + depth;
            } catch (RuntimeException e) {
                return depth;
            }
        }

        static int fail(int depth) {
            int sum = pick(depth - 1) + depth;
            if (turn % 50 == 0) throw refusal;
            return sum;
        }

        static int lock(int depth) {
            synchronized (shapes) {
                return indirect(depth - 1) + (int) System.nanoTime() + depth;
            }
        }

        static int indirect(int depth) {
            try {
                return (int) handle.invokeExact(depth - 1) + depth; // It calls pick.
            } catch (Throwable e) {
                return depth;
            }
        }

        static int spill(int depth, long a, long b, long c, long d, long e, long f, long g, double h) {
            if (turn % 100 == 0) Thread.yield();
            return pick(depth - 1) + (int) (a + b + c + d + e + f + g + Math.sin(h + turn)) + depth;
        }
    }

    static class Loader extends ClassLoader {
        @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.startsWith("Churn$Steps")) return super.loadClass(name, resolve);
            try (InputStream file = getResourceAsStream(name + ".class")) {
                byte[] bytes = file.readAllBytes();
                Class<?> loaded = findLoadedClass(name);
                return loaded != null ? loaded : defineClass(name, bytes, 0, bytes.length);
            } catch (java.io.IOException e) {
                throw new ClassNotFoundException(name, e);
            }
        }
    }

    static void work(int turns) {
        try {
            while (true) {
                IntUnaryOperator steps = (IntUnaryOperator) new Loader().loadClass("Churn$Steps").getConstructor().newInstance();
                for (int i = 0; i < turns; i++) steps.applyAsInt(DEPTH);
            }
        } catch (ReflectiveOperationException e) {
            throw new AssertionError(e);
        }
    }

    /** With an argument, the workers are virtual threads. */
    public static void main(String[] args) throws Exception {
        ThreadFactory threads = Thread::new;
        if (args.length > 0) {
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            threads = (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
        }
        for (int turns : new int[] {300, 20_000, 1_000_000}) {
            Thread worker = threads.newThread(() -> work(turns));
            worker.setName("worker");
            worker.start();
        }
        System.out.println("ready");
        System.in.read();
        System.exit(0);
    }
}
