// Aborts beneath generic, lambda and precompiled frames, with a value of each kind. Given "wait", it sleeps there instead.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

namespace Bank
{
    enum State : byte { Open, Frozen = 5 }
    [Flags] enum Rights { Read = 1, Write = 2, Admin = 8 }
    struct Money { public long Cents; public string Currency; }
    class Party { protected int id = 7; }

    class Account : Party
    {
        public string Owner { get; set; } = "Zoë \"Z\"\n";
        public Money Balance = new Money { Cents = -250, Currency = "EUR" };
        public Account Self;
    }

    class Vault<T>
    {
        T kept;

        [MethodImpl(MethodImplOptions.NoInlining)]
        public void Keep<U>(T item, U tag)
        {
            kept = item;
            var pair = new KeyValuePair<T, U>(item, tag);
            Ledger.Stop(); // Keep
            GC.KeepAlive(pair);
        }
    }

    class Ledger
    {
        [DllImport("libc")] static extern void abort();
        static string mode;
        static readonly ManualResetEvent started = new ManualResetEvent(false);

        [MethodImpl(MethodImplOptions.NoInlining)]
        public static void Stop()
        {
            if (mode == "wait") { Console.WriteLine("ready"); Thread.Sleep(-1); }
            abort();
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Audit(Account account, Money fee, ref int count, State state, object boxed)
        {
            bool sure = true;
            char mark = 'é';
            sbyte small = -3;
            ulong large = ulong.MaxValue;
            float rate = 0.25f;
            Rights rights = Rights.Read | Rights.Admin;
            DayOfWeek day = DayOfWeek.Friday;
            int[] amounts = { 10, 20, 30 };
            int[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
            Money[] fees = { fee };
            var names = new List<string> { "a", null };
            int? maybe = 4;
            { int gone = 1; count += gone; }
            try {
                for (int turn = 2; turn < 3; turn++)
                    new Vault<double>().Keep(1.5, "tag"); // Audit
            } finally {
                Console.WriteLine("" + sure + mark + small + large + rate + rights + day + amounts + grid + fees + names + maybe);
            }
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Idle(int seat)
        {
            started.Set();
            Thread.Sleep(-1); // Idle
        }

        static void Main(string[] args)
        {
            mode = args.Length > 0 ? args[0] : "";
            if (mode == "domain") AppDomain.CreateDomain("second").ExecuteAssembly(typeof(Ledger).Assembly.Location);
            new Thread(() => Idle(12)) { IsBackground = true }.Start();
            started.WaitOne();
            Thread.Sleep(100);
            var account = new Account();
            account.Self = account;
            Array.ForEach(new[] { 41 }, count => Audit(account, new Money { Cents = 99, Currency = "USD" }, ref count, State.Frozen, 6.5)); // Main
        }
    }
}
