export * from '../../../collector/src/format/usage';
