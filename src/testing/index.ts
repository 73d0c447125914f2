export { type ScriptedModel, type ScriptedReply, type ScriptStep, scriptedModel } from './scripted-model.js';
