// The equivalent of time.c for the WebAssembly module at argv[2].
import { readFileSync } from "node:fs";

const ROW_COUNT = 1797;
const COLUMN_COUNT = 65; // The last column is the label.
const ROUND_COUNT = 30;
const PAGE_SIZE = 65536;

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const { digit, memory } = instance.exports;
const cells = readFileSync(0, "utf8").trim().split(/[,\n]/).map(Number);
const address = memory.grow(16) * PAGE_SIZE;
new Float64Array(memory.buffer, address).set(cells);

let minMicroseconds = Infinity;
let correctCount = 0;
for (let round = 0; round < ROUND_COUNT; round++) {
  const start = performance.now();
  correctCount = 0;
  for (let offset = 0; offset < ROW_COUNT * COLUMN_COUNT; offset += COLUMN_COUNT) {
    correctCount += digit(address + offset * Float64Array.BYTES_PER_ELEMENT) === cells[offset + COLUMN_COUNT - 1];
  }
  minMicroseconds = Math.min(minMicroseconds, ((performance.now() - start) * 1000) / ROW_COUNT);
}
console.log(`${minMicroseconds.toFixed(1)} µs, ${correctCount} correct`);
