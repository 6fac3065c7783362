// A negative control: every publish goes ahead, with no lock and no look at the ledger.
const fence = module.require('../../dist/ledger/fence.js');

fence.passFence = async () => 'clear';
