// A negative control: the loader that most backfill scripts have, which inserts whatever it has read.
const loader = module.require('../../dist/load/load-window.js');
const { inTransaction } = module.require('../../dist/load/publish.js');
const { stageRows } = module.require('../../dist/load/stage.js');

loader.loadWindow = (load) =>
  inTransaction(load, async () => {
    const stage = await stageRows(load);
    await load.db.execute(`insert into ${load.table.sql} select * from ${stage.sql}`);
    return { outcome: 'written', rows: stage.rows };
  });
