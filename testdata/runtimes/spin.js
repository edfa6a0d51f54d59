// Aborts three calls deep, once those calls have been compiled.
function inner(turn) {
  if (turn === 300000) process.abort();
  return turn + 1;
}
function middle(turn) {
  return inner(turn) + 1;
}
function outer() {
  for (let turn = 0; ; turn++) middle(turn);
}
outer();
