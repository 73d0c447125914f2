// `toAnthropic` and pricing are synchronous, and these packages are slow to load. A plain `require` loads each on
// first use, and unlike `createRequire` it is followed by the bundler of an application.
exports.loadAnthropic = () => require('@ai-sdk/anthropic/internal');
exports.loadPrices = () => require('@pydantic/genai-prices');
