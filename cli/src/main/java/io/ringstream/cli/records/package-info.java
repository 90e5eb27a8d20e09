/** Records as JSON Lines, and the commands that publish and consume them in that form. */
@NullMarked
package io.ringstream.cli.records;

import org.jspecify.annotations.NullMarked;
