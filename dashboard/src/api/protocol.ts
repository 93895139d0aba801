// From source, so that the dashboard builds without the SDK's output.
export { isCardFetch, isFailure, isSend, isSettled, isStreaming, isTerminal } from '../../../sdk/src/wire/model';
