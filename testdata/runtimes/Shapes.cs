// Aborts with a value of each shape in its frame.
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

struct Point { public int X, Y; }
class Animal { public string name = "animal"; }
class Dog : Animal { public new string name = "dog"; public Point at = new Point { X = 1, Y = 2 }; }

class Shapes
{
    [DllImport("libc")] static extern void abort();

    static void Main()
    {
        var big = new int[100000];
        big[70000] = 42;
        int[,] grid = { { 1, 2, 3 }, { 4, 5, 6 } };
        var dogs = new List<Dog> { new Dog(), null };
        var text = new string('x', 300);
        var point = new Point { X = -1, Y = 255 };
        abort();
        Console.WriteLine("" + big + grid + dogs + text + point);
    }
}
