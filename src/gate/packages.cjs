// The gate is synchronous, and these packages take longer to load than all of Cuecard. A plain `require` loads each on
// first use, and unlike `createRequire` it is followed by the bundler of an application.
exports.loadAjv2019 = () => require('ajv/dist/2019.js');
exports.loadAjv2020 = () => require('ajv/dist/2020.js');
exports.loadAjvFormats = () => require('ajv-formats');
exports.loadRe2 = () => require('re2js');
exports.loadProviderUtils = () => require('@ai-sdk/provider-utils');
