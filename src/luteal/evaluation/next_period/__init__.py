"""The backtest of the next period, and the forecasters that take part in it."""
