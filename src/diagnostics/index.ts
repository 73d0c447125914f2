export { checkModel, type FeatureResult, type ModelReport } from './check-model.js';
