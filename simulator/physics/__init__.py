"""What `simulator.drive` is made of: a road, a driver, a car and its sensors."""
