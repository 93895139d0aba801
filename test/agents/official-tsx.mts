// @ts-nocheck: the shared agent code is JavaScript
import * as client from '@a2a-js/sdk/client';
import * as server from '@a2a-js/sdk/server';
import * as express from '@a2a-js/sdk/server/express';
import { v1 } from './dialects.mjs';
import { serve } from './official.mjs';

const sdk: object = { ...client, ...server, ...express, dialect: v1 };
serve(sdk);
