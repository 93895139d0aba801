export * from '../../../collector/src/format/causes';
