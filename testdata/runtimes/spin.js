// Aborts three calls deep, once those calls have been compiled.
function inner(turn) {
  if (turn === 300000) finish();
  return turn + 1;
}
function middle(turn) {
  return inner(turn) + 1;
}
function outer() {
  for (let turn = 0; ; turn++) middle(turn);
}
// Node buffers its jitdump, so enough other code is compiled to push out the records of the above.
function finish() {
  for (let i = 0; i < 400; i++) new Function("x", "x = x * x + 1;".repeat(200) + "return x + " + i)(1);
  process.abort();
}
outer();
