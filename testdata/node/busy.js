// The functions between the two marks are compiled anew again and again, so that at any moment some are in each tier.
// Each line that calls one of them says which.
const fs = require("fs");
const vm = require("vm");

function main() { // begin
    function leaf(n) {
        return { n, half: n / 2, list: [n, n] };
    }
    function text(n) {
        return /(a|b)+\d/.test("abab" + n) ? ("x" + n).length : 0;
    }
    function fail(n) {
        if (n % 512 == 0) throw n;
        return leaf(n).n; // calls leaf
    }
    function* count(n) {
        yield leaf(n); // calls leaf
    }
    function Point(n) {
        this.at = leaf(n); // calls leaf
    }
    function each(n) {
        return fail(n + 1); // calls fail
    }
    function middle(n, kept) {
        kept[n % 4096] = new Point(n); // calls Point
        try {
            [n].forEach(each); // calls each
        } catch {
            n += 0.5;
        }
        if (n % 8 == 0) count(n).next(); // calls count
        return text(n); // calls text
    }
    function descend(depth, n, kept) {
        if (depth > 0) return 1 + descend(depth - 1, n, kept); // calls descend
        return middle(n, kept); // calls middle
    }
    return function round(turns, kept) {
        for (let n = 0; n < turns; n++) {
            descend(2, n > turns - 5 ? n + 0.25 : n, kept); // calls descend
        }
    };
} // end

const source = "\n".repeat(5) + `(${main})()`;
fs.writeSync(1, "ready\n");
for (let i = 0, kept = []; ; i++) {
    const turns = i % 200 == 0 ? 200000 : i % 10 == 0 ? 8000 : 300;
    vm.runInThisContext(source + `// ${i}`, { filename: "/srv/busy.js" })(turns, kept);
}
