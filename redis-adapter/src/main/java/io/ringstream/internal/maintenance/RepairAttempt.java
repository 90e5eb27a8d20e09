package io.ringstream.internal.maintenance;

import io.ringstream.internal.admin.RepairCapacity;

/**
 * What the replication tasks of one repair iteration share.
 *
 * @param number counts the agent's iterations; it selects the source replica, so that a retry reads another one
 * @param capacity the memory that the tasks may use on each node
 */
record RepairAttempt(int number, RepairCapacity capacity) {}
