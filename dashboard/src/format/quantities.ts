export * from '../../../collector/src/format/quantities';
