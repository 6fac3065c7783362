export function taskQueueFromEnvironment(): string {
  return process.env.BACKFILL_TASK_QUEUE || 'backfill';
}
