import { compileFunction, constants } from 'node:vm';
import type * as Hyparquet from 'hyparquet' with { 'resolution-mode': 'import' };

/** hyparquet is an ES module, which code under a user's jest may not import. Node's own loader still can. */
export async function loadParquetLibrary(): Promise<typeof Hyparquet> {
  try {
    return await import('hyparquet');
  } catch (error) {
    // Node has this loader from 20.12 on.
    const importModuleDynamically = (constants as typeof constants | undefined)
      ?.USE_MAIN_CONTEXT_DEFAULT_LOADER;
    if (!importModuleDynamically) throw error;
    const load = compileFunction(`return import('hyparquet')`, [], {
      filename: __filename,
      importModuleDynamically,
    });
    return (load as () => Promise<typeof Hyparquet>)();
  }
}
