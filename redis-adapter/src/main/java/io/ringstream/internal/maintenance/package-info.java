/**
 * The background tasks of an agent: repair of sealed segments, decommissioning of drained nodes, retention, garbage collection
 * and replica audits. Their progress is in the cluster state or on the nodes, so any agent can resume them. All classes are
 * confined to the event loop.
 */
@NullMarked
package io.ringstream.internal.maintenance;

import org.jspecify.annotations.NullMarked;
