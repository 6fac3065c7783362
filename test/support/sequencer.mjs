import sequencer from '@jest/test-sequencer';

const Sequencer = sequencer.default ?? sequencer;
const SLOW = /test[\\/](faults|examples|cli)\b/;

/** Without timings jest starts with the largest files, which leaves these short, slow ones to run alone at the end. */
export default class SlowFirst extends Sequencer {
  async sort(tests) {
    return (await super.sort(tests)).sort((a, b) => SLOW.test(b.path) - SLOW.test(a.path));
  }
}
