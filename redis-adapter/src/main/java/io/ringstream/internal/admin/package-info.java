/**
 * Administrative operations on nodes, streams and groups, and the cluster's status. All classes are confined to the event loop.
 * Each future also fails if the cluster state cannot be read or updated, or if a named stream or group does not exist.
 */
@NullMarked
package io.ringstream.internal.admin;

import org.jspecify.annotations.NullMarked;
