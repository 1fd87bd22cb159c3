"""What is particular to ECGs in reading a file: leads, millivolts and WFDB."""
