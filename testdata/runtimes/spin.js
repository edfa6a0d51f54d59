// Aborts four calls deep, once those calls have been optimised.
function inner(turn) {
  const next = turn + 1;
  finish(next);
  return next;
}
function middle(turn) {
  const next = inner(turn);
  return next + 1;
}
function outer() {
  for (let turn = 0; ; turn++) middle(turn);
}
function finish(turn) {
  if (turn < 300000) return;
  // Node buffers its jitdump, so enough other code is compiled to push out the records of the above.
  for (let i = 0; i < 400; i++) new Function("x", "x = x * x + 1;".repeat(200) + "return x + " + i)(1);
  process.abort();
}
outer();
