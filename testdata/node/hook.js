// Preloaded into another program, this stops it deep in its own calls as tiers.js does.
const fs = require("fs");
const { readFileSync, readSync } = fs; // The program may replace them too.
const input = fs.openSync("/dev/stdin"); // The program may make its own non-blocking.
let reads = 0;

function account() {
    const before = [Error.stackTraceLimit, Error.prepareStackTrace];
    [Error.stackTraceLimit, Error.prepareStackTrace] = [Infinity, (_, sites) => sites];
    const sites = new Error().stack.slice(1).filter((site) => site.getFileName() && !site.isAsync());
    [Error.stackTraceLimit, Error.prepareStackTrace] = before;
    return sites.map((site) => `${site.getFunctionName() || "(anonymous)"} ${site.getFileName()}:${site.getLineNumber()}`);
}

fs.readFileSync = function counted(...all) {
    if (++reads == 60) fs.writeSync(1, "ready\n"), readSync(input, Buffer.alloc(1)), fs.writeSync(1, JSON.stringify(account()) + "\n");
    return readFileSync.apply(this, all);
};
