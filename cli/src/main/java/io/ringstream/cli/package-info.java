/** The {@code ringstream} command: its entry point and its list of subcommands. */
@NullMarked
package io.ringstream.cli;

import org.jspecify.annotations.NullMarked;
