// V8 ends the program, for the reason that the argument names.
function hoard() {
    for (const all = []; ; ) all.push({ name: "item" + all.length, list: [all.length] });
}

function check() {
    new Function("%DeoptimizeFunction(1)")();
}

function thrown() {
    throw new Error("out of tea");
}

({ hoard, check, thrown })[process.argv[2]]();
