export { fileStore } from './fileStore';
export { memoryLimit } from './memoryLimit';
export { memoryPressure, type MemoryPressureOptions } from './memoryPressure';
export type { MemoryReading } from './memoryReading';
export { processMemoryBudget, type ProcessMemoryBudgetOptions } from './processMemoryBudget';
export { readLines } from './readLines';
