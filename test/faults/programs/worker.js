// Scores runs until it is killed.
import { openCuecard } from 'cuecard';
import { offer } from './actions.js';

offer({
  async start(url, options) {
    const cuecard = await openCuecard(url, { ...options, onError() {} });
    void cuecard.work({ forever: true });
  },
});
