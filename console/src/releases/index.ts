export { Findings, useConsent } from './findings.js';
export { PromoteDialog, ReleaseButton, ReleaseVersionButton } from './promote-dialog.js';
export { ReleasesPage } from './releases-page.js';
export { RequestDialog } from './request-dialog.js';
export { RollbackDialog } from './rollback-dialog.js';
export { SafetyCheck, useSafetyChecks } from './safety-check.js';
export { isHarmful, useStandings } from './standings.js';
export { UndoReleaseDialog, undoRelease } from './undo-release.js';
