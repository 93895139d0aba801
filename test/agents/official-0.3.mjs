import * as client from 'a2a-sdk-0.3/client';
import * as server from 'a2a-sdk-0.3/server';
import * as express from 'a2a-sdk-0.3/server/express';
import { v03 } from './dialects.mjs';
import { serve } from './official.mjs';

serve({ ...client, ...server, ...express, dialect: v03 });
