// One stack through every tier, on the main thread and in a worker. Each waits for a line of input,
// and only then takes V8's own account of its stack. Run it with --allow-natives-syntax --maglev.
const fs = require("fs");
const vm = require("vm");
const { Worker, isMainThread, workerData } = require("worker_threads");

function account() {
    Error.stackTraceLimit = Infinity;
    Error.prepareStackTrace = (_, sites) => sites;
    const sites = new Error().stack.slice(1).filter((site) => site.getFileName() && !site.isAsync());
    return sites.map((site) => `${site.getFunctionName() || "(anonymous)"} ${site.getFileName()}:${site.getLineNumber()}`);
}

function wait(shared) {
    // It is ready only once it stands in the call that it stays in.
    if (isMainThread) Atomics.wait(shared, 0, 0), fs.writeSync(1, "ready\n");
    else Atomics.store(shared, 0, 1), Atomics.notify(shared, 0), Atomics.wait(shared, 1, 0);
    if (isMainThread) fs.readSync(0, Buffer.alloc(1)), fs.writeSync(1, JSON.stringify(account()) + "\n");
}

function innermost(next) {
    next();
    return 1;
}

function inlined(next) {
    return 1 + innermost(next);
}

function turbofan(next) {
    const one = 1;
    return one + inlined(next);
}

function smallest(next) {
    return next() + 1;
}

function maglev(next) {
    const one = 1;
    return one + smallest(next);
}

function discarded(next) {
    next();
    return 1;
}

function sparkplug(next) {
    const large = 100000 + 1000;
    next(large);
    return large;
}

class Order {
    constructor(next) {
        [1].forEach(function each() {
            next();
        });
    }
}

const shop = {};
shop.inferred = function (next) {
    return new Order(next);
};

// Its source has two bytes to a character, and every kind of line end.
const evaluated = vm.runInThisContext("(function größe(next) {\r\n// ✓\u2028\rreturn next();\n})", { filename: "/srv/größe.js", lineOffset: 10 });

const ask = (request, f) => new Function("f", `return %${request}(f)`)(f);
const hasMaglev = process.config.variables.v8_enable_maglev == 1;

function optimise(f, request, ...callees) {
    [f, ...callees].forEach((g) => ask("PrepareFunctionForOptimization", g));
    for (let i = 0; i < 20; i++) f(() => i), f(function () { return 1; });
    ask(request, f);
    f(() => 1);
}

function run(shared) {
    optimise(turbofan, "OptimizeFunctionOnNextCall", inlined, innermost);
    optimise(maglev, hasMaglev ? "OptimizeMaglevOnNextCall" : "OptimizeFunctionOnNextCall", smallest);
    optimise(discarded, "OptimizeFunctionOnNextCall");
    ask("CompileBaseline", sparkplug);
    const last = () => (ask("DeoptimizeFunction", discarded), wait(shared));
    const deep = () => sparkplug(() => shop.inferred(() => evaluated(last)));
    turbofan(() => maglev(() => discarded(deep)));
}

if (isMainThread) {
    const shared = new Int32Array(new SharedArrayBuffer(8));
    globalThis.ballast = process.argv[2] === "large" && Array.from({ length: 3000 }, (_, i) => new Array(16000).fill(i + 0.5));
    new Worker(__filename, { workerData: shared }).on("online", () => run(shared));
} else {
    run(workerData);
}
