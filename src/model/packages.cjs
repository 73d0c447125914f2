// `toAnthropic` is synchronous, and this package takes longer to load than all of Cuecard. A plain `require` loads it on
// first use, and unlike `createRequire` it is followed by the bundler of an application.
exports.loadAnthropic = () => require('@ai-sdk/anthropic/internal');
