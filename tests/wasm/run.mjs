// Calls every exported function of the WebAssembly module at argv[2], and fails unless each returns 1.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const tests = Object.entries(instance.exports).filter(([, value]) => typeof value === "function");
const failed = tests.filter(([, test]) => test() !== 1).map(([name]) => name);
console.log(`${tests.length - failed.length} passed, ${failed.length} failed`, ...failed);
process.exit(tests.length > 0 && failed.length === 0 ? 0 : 1);
