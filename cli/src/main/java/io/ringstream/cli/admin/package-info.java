/** Administrative commands: cluster status, and the management of nodes, streams and groups. */
@NullMarked
package io.ringstream.cli.admin;

import org.jspecify.annotations.NullMarked;
