export { exportMetrics, type ExportMetricsOptions } from './exportMetrics';
