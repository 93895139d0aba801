/** Of the store's suite, what replicas change most: storing, the feed and purges. */

import { runOnClickHouse } from '../store/suite.js';

runOnClickHouse(['store/contract/records', 'store/contract/removal'], 'replicas');
