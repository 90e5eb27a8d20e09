/** Console I/O that all commands share: tables, JSON, units, confirmation, shutdown and error reporting. */
@NullMarked
package io.ringstream.cli.console;

import org.jspecify.annotations.NullMarked;
