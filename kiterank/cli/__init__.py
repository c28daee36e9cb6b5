"""The command: options, help, progress and messages. No other room prints."""
