// For each line of input, compiles a function of that name, prints the name from within it, and waits there for the next line.
const fs = require("fs");
const line = Buffer.alloc(64);
let name = "first";
const wait = () => {
  fs.writeSync(1, name + "\n");
  name = line.toString("utf8", 0, fs.readSync(0, line)).trim();
};
while (name) eval(`(function ${name}() { wait(); })`)();
