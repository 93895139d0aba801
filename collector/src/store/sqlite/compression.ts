import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Text that deflate may refer to. It is part of the format: never change a byte of it. */
const dictionary = Buffer.from(
  [
    '{"spanId":null,"timeNano":"1000","severity":"INFO","eventName":"","body":"attributes":{"a2ascope.progress',
    '"description":"supportedInterfaces":[{"url":"protocolBinding":"HTTP+JSON","protocolVersion":"capabilities":',
    '{"streaming":true,"pushNotifications":"defaultInputModes":["text/plain"],"defaultOutputModes":"skills":[{"tags":',
    '/.well-known/agent-card.jsonGetAgentCard{"kind":"status-update","final":false,{"kind":"artifact-update",',
    '{"kind":"task",{"kind":"message","role":"agent",[{"kind":"text","text":"message/send',
    '[{"role":"user","parts":[{"type":"text","content":"}]}][{"role":"assistant","parts":execute_tool chat ',
    '{"a2a-version":"1.0","accept":"text/event-stream","accept-encoding":"gzip, deflate","accept-language":"*",',
    '"host":"127.0.0.1:","sec-fetch-mode":"cors","traceparent":"00-01","tracestate":"a2ascope=d:1","user-agent":"node"}',
    '{"cache-control":"no-cache","connection":"keep-alive","content-length":"","content-type":"application/json; charset=utf-8",',
    '"date":" GMT","etag":"W/\\"","keep-alive":"timeout=5","transfer-encoding":"chunked","x-accel-buffering":"no",',
    '"x-powered-by":"Express"}{"jsonrpc":"2.0","method":"SendStreamingMessage","params":{"message":{"messageId":"',
    '","role":"ROLE_USER","parts":[{"text":"}]},"configuration":{"returnImmediately":true}},"id":',
    '{"jsonrpc":"2.0","id":1,"result":{"task":{"id":"","contextId":"","history":[{"messageId":"',
    '"status":{"state":"TASK_STATE_SUBMITTED","timestamp":"20"role":"ROLE_AGENT","artifacts":[{"artifactId":"',
    '{"statusUpdate":{"taskId":"TASK_STATE_WORKING"TASK_STATE_COMPLETED","metadata":{"artifactUpdate":{"taskId":"',
    '"artifact":{"artifactId":"name":"append":true,"lastChunk":truea2ascope.chunkexecuteinternalunsetexecution',
    'GetTaskserverclientunsetcallSendMessage1.0JSONRPCPOSThttp://localhostcompletedworkingexplicitcard',
  ].join(''),
);

export function compress(data: string | Uint8Array): Buffer {
  // Most are small, and the default buffer of 16 KiB for each keeps the garbage collector busy.
  return deflateRawSync(data, { dictionary, level: 1, chunkSize: 256 + (data.length >> 1) });
}

export function decompress(packed: Uint8Array): Buffer {
  return inflateRawSync(packed, { dictionary, chunkSize: 2048 + 4 * packed.length });
}
