export { BackfillClient } from './client';
export type { BackfillClientOptions, BackfillRun, FollowOptions, StartOptions } from './client';
export { BackfillError } from './errors';
export { defineConfig } from './pipeline/config';
export type { BackfillConfig, ChangeEvent, PipelineConfig, SourceContext } from './pipeline/config';
export { BackfillPlugin } from './plugin';
export type { BackfillPluginOptions } from './plugin';
export type { FailureCode, RunInput, RunStatus, RunSummary, WindowCounts, WindowFailure } from './protocol';
