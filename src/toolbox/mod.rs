//! The toolbox's settings, and its functions that do not need a net.

pub mod confusion;
pub mod init;
pub mod metrics;
pub mod perform;
pub mod robust;
pub mod scaler;
pub mod settings;
pub mod train_param;
pub mod transfer;
