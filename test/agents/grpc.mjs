// An agent on gRPC, which only the wrappers can see. AGENT_SDK=0.3 chooses the older SDK.
import { promisify } from 'node:util';
import { Server, ServerCredentials } from '@grpc/grpc-js';
import { wrapExecutor, wrapHandler } from 'a2ascope';
import { v1, v03 } from './dialects.mjs';
import { createExecutor } from './official.mjs';

const [sdkName, dialect] = process.env.AGENT_SDK === '0.3' ? ['a2a-sdk-0.3', v03] : ['@a2a-js/sdk', v1];
const { DefaultRequestHandler, InMemoryTaskStore } = await import(`${sdkName}/server`);
const { A2AService, grpcService, UserBuilder } = await import(`${sdkName}/server/grpc`);

const card = dialect.card(process.env.AGENT_CARD_NAME ?? 'Grpc', [['GRPC', '127.0.0.1']]);
const executor = wrapExecutor(createExecutor({ dialect }));
const requestHandler = wrapHandler(new DefaultRequestHandler(card, new InMemoryTaskStore(), executor));

const server = new Server();
server.addService(A2AService, grpcService({ requestHandler, userBuilder: UserBuilder.noAuthentication }));
const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', ServerCredentials.createInsecure());
console.log(`listening at 127.0.0.1:${port} as process ${process.pid}`);
