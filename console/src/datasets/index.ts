export { AddRowsDialog } from './add-rows-dialog.js';
export { AddToDataset } from './add-run.js';
export { useDatasetChoice } from './dataset-choice.js';
export { DatasetPage } from './dataset-page.js';
export { DATASET_COLUMNS, DatasetsPage, EVAL_TABS } from './datasets-page.js';
export { FileOfRowsFields, readFileOfRows, USUAL_COLUMNS } from './file-of-rows.js';
export { datasetPath, useDatasetsOf } from './names.js';
